"""SQS queues, and the EventBridge rules that feed them."""

from firstup_sandbox.plugins.aws.resource import Resource, capitalise, tag_list, uncapitalise
from firstup_sandbox.plugins.values import Properties, pick

_ATTRIBUTES = {
    "messageRetentionSeconds": "MessageRetentionPeriod",
    "visibilityTimeoutSeconds": "VisibilityTimeout",
    "sqsManagedSseEnabled": "SqsManagedSseEnabled",
    "policy": "Policy",
}


class Queue(Resource):
    type, service, named_by = "aws:sqs/queue:Queue", "sqs", "name"
    replaced_on = ("name", "namePrefix", "fifoQueue")
    computed = ("arn", "url")

    def create(self) -> str:
        fifo = {"FifoQueue": "true"} if self.inputs.get("fifoQueue") else {}
        name = self.inputs["name"].removesuffix(".fifo") + ".fifo" if fifo else self.inputs["name"]
        return str(
            self.api.create_queue(QueueName=name, Attributes=self._attributes() | fifo, tags=self.tags)["QueueUrl"]
        )

    def update(self) -> None:
        if attributes := self._attributes():
            self.api.set_queue_attributes(QueueUrl=self.id, Attributes=attributes)

    def retag(self, added: dict[str, str], removed: list[str]) -> None:
        if removed:
            self.api.untag_queue(QueueUrl=self.id, TagKeys=removed)
        if added:
            self.api.tag_queue(QueueUrl=self.id, Tags=added)

    def observe(self) -> Properties:
        found = self.api.get_queue_attributes(QueueUrl=self.id, AttributeNames=["QueueArn"])["Attributes"]
        return {"arn": found["QueueArn"], "url": self.id}

    def delete(self) -> None:
        self.api.delete_queue(QueueUrl=self.id)

    def _attributes(self) -> dict[str, str]:
        given = pick(self.inputs, *_ATTRIBUTES)
        return {_ATTRIBUTES[key]: value if key == "policy" else str(value).lower() for key, value in given.items()}


class QueuePolicy(Resource):
    type, service = "aws:sqs/queuePolicy:QueuePolicy", "sqs"
    replaced_on = ("queueUrl",)
    has_tags = False

    def create(self) -> str:
        self.update()
        return str(self.inputs["queueUrl"])

    def update(self) -> None:
        self.api.set_queue_attributes(QueueUrl=self.inputs["queueUrl"], Attributes={"Policy": self.inputs["policy"]})

    def observe(self) -> Properties | None:
        found = self.api.get_queue_attributes(QueueUrl=self.id, AttributeNames=["Policy"])
        return {"queueUrl": self.id} if found.get("Attributes", {}).get("Policy") else None

    def delete(self) -> None:
        self.api.set_queue_attributes(QueueUrl=self.id, Attributes={"Policy": ""})


class EventRule(Resource):
    type, service, named_by = "aws:cloudwatch/eventRule:EventRule", "events", "name"
    replaced_on = ("name", "namePrefix", "eventBusName")
    computed = ("arn",)

    def create(self) -> str:
        self.api.put_rule(**self._settings(), Tags=tag_list(self.tags))
        return str(self.inputs["name"])

    def update(self) -> None:
        self.api.put_rule(**self._settings() | {"Name": self.id})

    def retag(self, added: dict[str, str], removed: list[str]) -> None:
        if removed:
            self.api.untag_resource(ResourceARN=self.state["arn"], TagKeys=removed)
        if added:
            self.api.tag_resource(ResourceARN=self.state["arn"], Tags=tag_list(added))

    def observe(self) -> Properties:
        return uncapitalise(self.api.describe_rule(Name=self.id), "name", "arn")

    def delete(self) -> None:
        self.api.delete_rule(Name=self.id)

    def _settings(self) -> Properties:
        return dict(capitalise(pick(self.inputs, "name", "eventPattern", "scheduleExpression", "description")))


class EventTarget(Resource):
    type, service, named_by = "aws:cloudwatch/eventTarget:EventTarget", "events", "targetId"
    replaced_on = ("rule", "targetId", "eventBusName")
    has_tags = False

    def create(self) -> str:
        self.update()
        return f"{self.inputs['rule']}-{self.inputs['targetId']}"

    def update(self) -> None:
        self.api.put_targets(
            Rule=self.inputs["rule"], Targets=[{"Id": self.inputs["targetId"], "Arn": self.inputs["arn"]}]
        )

    def observe(self) -> Properties | None:
        targets = self.api.list_targets_by_rule(Rule=self.inputs["rule"])["Targets"]
        return next(({"arn": one["Arn"]} for one in targets if one["Id"] == self.inputs["targetId"]), None)

    def delete(self) -> None:
        self.api.remove_targets(Rule=self.inputs["rule"], Ids=[self.inputs["targetId"]])
