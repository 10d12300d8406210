"""Descriptions of a cluster on EC2 that come up, but probably not as their author means."""

from collections.abc import Iterator

from firstup.kubeadm.args import KubeadmClusterArgs

_CALL_AWS_FROM_PODS = ("aws-load-balancer-controller", "aws-ebs-csi-driver", "aws-efs-csi-driver", "cluster-autoscaler")


def warnings_of(args: KubeadmClusterArgs) -> Iterator[str]:
    ec2 = args.ec2
    if args.preinstalled and not all(args.has_own_image(pool) for pool in args.pools if args.host_names(pool)):
        yield (
            "`preinstalled` is set, but the default image has no Kubernetes, so its instances install the packages "
            "at their first boot. Set `ec2.ami` to your own image, or remove `preinstalled`."
        )
    if ec2.network.control_plane_cidrs and not args.may_isolate_controllers:
        yield (
            "The subnets of `ec2.network.control_plane_cidrs` have no route out, so new controllers go to the private "
            "subnets. To keep them there, set `preinstalled`, `endpoint.internal` and an `ami` of your own."
        )
    callers = [planned.addon.name for planned in args.plan() if planned.addon.name in _CALL_AWS_FROM_PODS]
    if callers and (ec2.instance_profile is None or "metadata_hop_limit" not in ec2.model_fields_set):
        yield (
            f"The pods of {', '.join(callers)} get the nodes' AWS permissions only with `ec2.instance_profile` and an "
            "`ec2.metadata_hop_limit` of 2, or 3 with Cilium. Set both, unless the pods have credentials of their own."
        )
