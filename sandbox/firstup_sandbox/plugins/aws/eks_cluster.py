"""aws.eks.Cluster."""

from firstup_sandbox.plugins import polling
from firstup_sandbox.plugins.aws.eks import SlowEksResource
from firstup_sandbox.plugins.aws.resource import timestamp
from firstup_sandbox.plugins.values import Properties, dig, pick

_CREATOR_IS_ADMIN = "bootstrapClusterCreatorAdminPermissions"
_BALANCING = "kubernetesNetworkConfig.elasticLoadBalancing"
_SAME_IN_EKS = ("computeConfig", "storageConfig", "upgradePolicy", "zonalShiftConfig", "deletionProtection")
_VPC_SETTINGS = ("subnetIds", "securityGroupIds", "endpointPublicAccess", "endpointPrivateAccess", "publicAccessCidrs")


class Cluster(SlowEksResource):
    type, named_by, id_parts = "aws:eks/cluster:Cluster", "name", ("name",)
    replaced_on = (
        *("name", "roleArn", "bootstrapSelfManagedAddons", f"accessConfig.{_CREATOR_IS_ADMIN}"),
        *("kubernetesNetworkConfig.ipFamily", "kubernetesNetworkConfig.serviceIpv4Cidr"),
    )
    computed = (
        *("arn", "endpoint", "certificateAuthority", "identities", "createdAt", "status", "version", "platformVersion"),
        *("vpcConfig.clusterSecurityGroupId", "vpcConfig.vpcId", "accessConfig.authenticationMode"),
        *("kubernetesNetworkConfig.ipFamily", "kubernetesNetworkConfig.serviceIpv4Cidr"),
        "kubernetesNetworkConfig.serviceIpv6Cidr",
    )
    reported = ("encryptionConfig.provider.keyArn",)
    defaults = {"bootstrapSelfManagedAddons": True}
    minutes = (30, 60, 15)

    def create(self) -> str:
        given = pick(
            self.inputs, "name", "roleArn", "version", "kubernetesNetworkConfig", *self.defaults, *_SAME_IN_EKS
        )
        if "accessConfig" in self.inputs:
            # Documented as true by default, but the real provider sends false once the block is there.
            given["accessConfig"] = {_CREATOR_IS_ADMIN: False, **self.inputs["accessConfig"]}
        if "encryptionConfig" in self.inputs:
            given["encryptionConfig"] = [self.inputs["encryptionConfig"]]
        self.api.create_cluster(**given, resourcesVpcConfig=self._vpc_config(), logging=self._logging(), **self.tagging)
        return str(self.inputs["name"])

    def update(self) -> None:
        live = self.describe()
        if self.inputs.get("version", live["version"]) != live["version"]:
            self.finish_update(self.api.update_cluster_version(**self.key, version=self.inputs["version"]))
        wanted = {
            "vpcConfig": {"resourcesVpcConfig": self._vpc_config()},
            "enabledClusterLogTypes": {"logging": self._logging()},
            "accessConfig": {"accessConfig": pick(self.inputs.get("accessConfig", {}), "authenticationMode")},
            **{key: pick(self.inputs, key) for key in ("upgradePolicy", "zonalShiftConfig")},
            "deletionProtection": {"deletionProtection": self.inputs.get("deletionProtection", False)},
        }
        for key, change in wanted.items():  # EKS takes one kind of change at a time.
            if change and self.changed(key):
                self.finish_update(self.api.update_cluster_config(**self.key, **change))
        # Left out, Auto Mode stays as it is.
        if "computeConfig" in self.inputs and self.changed("computeConfig", "storageConfig", _BALANCING):
            off = {"enabled": False}
            auto_mode = {
                "computeConfig": self.inputs.get("computeConfig", off),
                "storageConfig": self.inputs.get("storageConfig", {"blockStorage": off}),
                "kubernetesNetworkConfig": {"elasticLoadBalancing": dig(self.inputs, _BALANCING) or off},
            }
            self.finish_update(self.api.update_cluster_config(**self.key, **auto_mode))
        # The real provider acts only on a first key. For another one it reports success, and calls nothing.
        if "encryptionConfig" in self.inputs and "encryptionConfig" not in self.old:
            encryption = [self.inputs["encryptionConfig"]]
            self.finish_update(self.api.associate_encryption_config(clusterName=self.id, encryptionConfig=encryption))

    def irreversible(self) -> list[str]:
        drops_encryption = "encryptionConfig" in self.old and "encryptionConfig" not in self.inputs
        roles = {dig(side, "computeConfig.nodeRoleArn") for side in (self.old, self.inputs)}
        swaps_role = len(roles) > 1 and None not in roles
        return [*(["encryptionConfig"] if drops_encryption else []), *(["computeConfig"] if swaps_role else [])]

    def imported(self, live: Properties) -> Properties:
        """Like the real provider, it cannot tell how the cluster was bootstrapped."""
        vpc = pick(live["vpcConfig"], *_VPC_SETTINGS)
        return {
            **pick(live, "name", "roleArn", "version", "accessConfig", "encryptionConfig", "enabledClusterLogTypes"),
            **pick(live, "kubernetesNetworkConfig", *_SAME_IN_EKS),
            "deletionProtection": live.get("deletionProtection", False),
            "bootstrapSelfManagedAddons": False,
            "vpcConfig": vpc if vpc["endpointPublicAccess"] else vpc | {"publicAccessCidrs": []},
            "tags": self.describe()["tags"],
        }

    def describe(self) -> Properties:
        return dict(self.api.describe_cluster(**self.key)["cluster"])

    def observe(self) -> Properties:
        live = self.describe()
        return {
            **pick(live, "name", "arn", "roleArn", "endpoint", "status", "version", "platformVersion"),
            **pick(live, "certificateAuthority", "kubernetesNetworkConfig", "accessConfig", *_SAME_IN_EKS),
            **({"encryptionConfig": live["encryptionConfig"][0]} if live.get("encryptionConfig") else {}),
            "enabledClusterLogTypes": [
                kind for setup in live["logging"]["clusterLogging"] if setup.get("enabled") for kind in setup["types"]
            ],
            "createdAt": timestamp(live["createdAt"]),
            "vpcConfig": live["resourcesVpcConfig"],
            "identities": [{"oidcs": [live["identity"]["oidc"]]}] if "identity" in live else [],
        }

    def delete(self) -> None:
        self.wait("idle", lambda: "busy" if self.describe()["status"] in ("CREATING", "UPDATING") else None)
        self.api.delete_cluster(**self.key)
        self.wait_until_gone(polling.CLUSTER_DELETE)

    def _vpc_config(self) -> Properties:
        defaults = {"endpointPublicAccess": True, "endpointPrivateAccess": False, "securityGroupIds": []}
        return defaults | pick(self.inputs["vpcConfig"], *_VPC_SETTINGS)

    def _logging(self) -> Properties:
        types = self.inputs.get("enabledClusterLogTypes")
        return {"clusterLogging": [{"types": types, "enabled": True}] if types else []}
