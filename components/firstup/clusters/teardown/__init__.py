"""On destroy, waits until the load balancers and nodes that a cluster made for itself are gone."""
