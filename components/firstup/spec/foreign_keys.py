"""Keys from eksctl, the Terraform modules and the clouds' APIs, and what takes their place here."""

from collections.abc import Collection

from firstup.spec.spelling import normalized_key

# Their keys, ours, and how to write ours where the value differs too.
_TABLE = (
    ("desired_size desired_capacity node_count count replicas", "size", ""),
    ("capacity_type", "spot", "as `spot: true`"),
    ("node_groups managed_node_groups eks_managed_node_groups pools workers", "node_pools", ""),
    ("aws_auth map_roles map_users", "access_entries", "since firstup does not write the aws-auth ConfigMap"),
    ("karpenter argocd argo_cd", "addons", "and put this key under it"),
    ("security_group_additional_rules node_security_group_additional_rules", "security_group_rules", ""),
    ("pod_identity_associations service_accounts", "workload_identities", ""),
    ("max_pods_per_node", "max_pods", ""),
    ("kubelet_extra_config kubelet_config", "kubelet", ""),
    ("enable_cluster_creator_admin_permissions", "creator_is_admin", ""),
    ("kubernetes_version cluster_version addon_version chart_version", "version", ""),
    ("cluster_addons", "addons", ""),
    ("configuration_values", "values", "as a mapping"),
    ("disk_size volume_size root_volume_size", "disk", ""),
    ("volume_size", "size", ""),
    ("volume_type", "type", ""),
    ("ami_family", "os", ""),
    ("ami image_id", "ami_id", ""),
    ("ami_release_version", "release_version", ""),
    ("pre_bootstrap_commands pre_bootstrap_user_data", "user_data", ""),
    ("iam_role_arn node_role_arn instance_role_arn", "role_arn", ""),
    ("iam_role_additional_policies attach_policy_arns policy_arns policy_associations", "policies", ""),
    ("kubernetes_groups", "groups", ""),
    ("kubernetes_username", "user_name", ""),
    ("vpc vpc_id subnet_ids subnets", "network", "which holds the VPC's keys"),
    ("private_subnet_ids subnets", "subnet_ids", ""),
    ("availability_zones azs", "zones", ""),
    ("cidr_block vpc_cidr", "cidr", ""),
    ("public_access_cidrs", "allow", ""),
    ("public_access", "public", ""),
    ("private_access", "private", ""),
    ("service_ipv4_cidr", "service_cidr", ""),
    ("kms_key_arn", "key_arn", ""),
    ("kms_key_id", "kms_key_arn", ""),
    ("enable_irsa with_oidc", "oidc_provider", ""),
    ("depends_on", "needs", ""),
    ("repo", "repository", ""),
)


def counterpart(key: str, ours: Collection[str]) -> str | None:
    """A sentence that names the one of `ours` which does the job of `key`."""
    for theirs, own, how in _TABLE:
        if own in ours and normalized_key(key) in map(normalized_key, theirs.split()):
            return f"Use `{own}`, {how}." if how else f"Did you mean `{own}`?"
    return None
