from firstup_policies.rules.example import Example
from firstup_policies.rules.rule import Race, Rule, Verdicts
from firstup_policies.stack import types
from firstup_policies.stack.stack import Stack

_HARM = "It fails if its VPC has no internet gateway yet. On destroy, its address keeps that gateway from going."


def find(stack: Stack) -> Verdicts:
    references = stack.references
    gateways = references.group(stack.graph.of_type(types.INTERNET_GATEWAY), "vpcId", types.VPC)
    for nat in stack.graph.of_type(types.NAT_GATEWAY):
        if nat.text("connectivityType") == "private" or any(one.type.startswith("awsx:") for one in nat.parents()):
            continue
        subnets = references.targets(nat, "subnetId", types.SUBNET)
        own = gateways.find({vpc for subnet in subnets for vpc in references.identities(subnet, "vpcId", types.VPC)})
        if own and not nat.after_any(own):
            yield Race(nat, own, _HARM, any_of=True)


RULE = Rule(
    "nat-before-gateway",
    "advisory",
    find,
    summary="A public NAT gateway does not depend on the internet gateway of its VPC.",
    why="""
        A NAT gateway refers to its subnet and its address, but not to the internet gateway. If AWS finds no internet
        gateway attached to the VPC, the NAT gateway fails with `Gateway.NotAttached`. The internet gateway usually wins
        this race, because it takes only seconds.
    """,
    silent=(
        "Another stack creates the subnet or the internet gateway.",
        "The NAT gateway is private.",
        "An awsx component creates the NAT gateway, so the program cannot add the dependency.",
    ),
    example=Example(
        setup=(
            """
            vpc = aws.ec2.Vpc("main", cidr_block="10.0.0.0/16")
            gateway = aws.ec2.InternetGateway("main", vpc_id=vpc.id)
            subnet = aws.ec2.Subnet("public", vpc_id=vpc.id, cidr_block="10.0.0.0/24")
            address = aws.ec2.Eip("nat", domain="vpc")
            """,
        ),
        wrong="""
            # Wrong: nothing makes the NAT gateway wait for the internet gateway.
            aws.ec2.NatGateway("nat", subnet_id=subnet.id, allocation_id=address.id)
        """,
        right="""
            aws.ec2.NatGateway(
                "nat",
                subnet_id=subnet.id,
                allocation_id=address.id,
                opts=pulumi.ResourceOptions(depends_on=[gateway]),
            )
        """,
    ),
)
