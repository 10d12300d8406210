"""The rules, one to a file. Their names are stored in users' configs and baselines, so they never change."""

from firstup_policies.errors import InputError, suggestion
from firstup_policies.rules import (
    addon_before_nodes,
    addon_with_two_owners,
    ambient_kubeconfig,
    api_before_access,
    api_before_firewall,
    api_before_pool,
    association_before_entry,
    aws_auth_race,
    bootstrap_before_endpoint,
    cluster_before_log_group,
    cluster_named_by_string,
    cni_after_nodes,
    custom_resource_before_crd,
    entry_with_two_owners,
    expiring_token,
    gate_before_subject,
    nat_before_gateway,
    nodes_before_egress,
    object_before_namespace,
    object_outlives_controller,
    object_races_webhook,
    parallel_control_plane_joins,
    pod_before_dns,
    pod_before_identity,
    pool_before_gateway,
    role_used_before_policy,
)
from firstup_policies.rules.rule import Rule

RULES: dict[str, Rule] = {
    rule.name: rule
    for rule in (
        addon_before_nodes.RULE,
        cni_after_nodes.RULE,
        pod_before_dns.RULE,
        api_before_pool.RULE,
        pool_before_gateway.RULE,
        bootstrap_before_endpoint.RULE,
        parallel_control_plane_joins.RULE,
        addon_with_two_owners.RULE,
        api_before_access.RULE,
        association_before_entry.RULE,
        entry_with_two_owners.RULE,
        aws_auth_race.RULE,
        pod_before_identity.RULE,
        custom_resource_before_crd.RULE,
        object_before_namespace.RULE,
        object_outlives_controller.RULE,
        cluster_named_by_string.RULE,
        ambient_kubeconfig.RULE,
        cluster_before_log_group.RULE,
        gate_before_subject.RULE,
        object_races_webhook.RULE,
        role_used_before_policy.RULE,
        nodes_before_egress.RULE,
        nat_before_gateway.RULE,
        api_before_firewall.RULE,
        expiring_token.RULE,
    )
}


def rule_named(name: str) -> Rule:
    if name not in RULES:
        raise InputError(f'there is no rule "{name}".{suggestion(name, RULES)} `firstup explain` lists them.')
    return RULES[name]
