"""The gates that ask AWS. They import pulumi_aws nowhere, since the gates' process would wait for it."""
