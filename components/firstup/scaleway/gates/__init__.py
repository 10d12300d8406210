"""The gates behind Scaleway's DNS records."""
