config:
  aws:region: eu-west-1
  # The API server is open to every address until you list your own. Include every machine that runs Pulumi.
  # production:apiAllow: [YOUR.PUBLIC.IP.ADDRESS/32]
  production:developerRole: arn:aws:iam::111122223333:role/developer
