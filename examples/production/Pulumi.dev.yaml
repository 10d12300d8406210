config:
  aws:region: eu-west-1
  # The API is open to any address until you list yours: your office and CI, including whoever runs Pulumi.
  # production:apiAllow: [YOUR.PUBLIC.IP.ADDRESS/32]
  production:developerRole: arn:aws:iam::111122223333:role/developer
