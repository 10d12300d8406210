"""Describes an EKS cluster that exists, so that `EksCluster` can take it over unchanged."""
