"""The gates behind Scaleway's DNS records and private networks."""
