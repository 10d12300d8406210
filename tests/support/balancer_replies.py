"""What AWS says about a load balancer. `LISTED` takes its state, and `REFUSED` an error code."""

ARN = "arn:aws:elasticloadbalancing:eu-west-3:111122223333:loadbalancer/net/api/1"
LISTED = """<DescribeLoadBalancersResponse><DescribeLoadBalancersResult><LoadBalancers><member>
<LoadBalancerName>api</LoadBalancerName><DNSName>api-1.elb.test</DNSName>
<State><Code>{}</Code><Reason>No free addresses</Reason></State>
</member></LoadBalancers></DescribeLoadBalancersResult></DescribeLoadBalancersResponse>"""
REFUSED = "<ErrorResponse><Error><Code>{}</Code><Message>no</Message></Error></ErrorResponse>"
