"""What an index's administrators have said about keys. Any writer can add a rule, so readers check each."""

from typing import Literal, Self

from pydantic import Field

from symbolon_registry.artifacts.names import KeyId
from symbolon_registry.index.records import Publisher, Signature, parse_list
from symbolon_registry.support.errors import LimitError
from symbolon_registry.support.models import OpenModel

MOST_RULES_A_TOKEN = 1000


class KeyRule(OpenModel):
    action: Literal["allow", "revoke"]
    key: KeyId
    compromised: bool
    """Of a revocation: nothing that the key ever signed counts."""
    checkpoint: str = Field(max_length=1000)
    """The log as the administrator saw it. This ties the rule to one index, and fixes what came before."""
    signature: Signature
    """The administrator's, over the members above."""
    publisher: Publisher | None = None


class KeyRules(OpenModel):
    format: Literal["symbolon.keys/1"]
    rules: list[KeyRule]

    @classmethod
    def of(cls, rules: list[KeyRule]) -> Self:
        return cls(format="symbolon.keys/1", rules=rules)

    @classmethod
    def parse(cls, content: bytes, source: str) -> Self:
        return parse_list(cls, "symbolon.keys/1", content, source)

    def with_rule(self, rule: KeyRule) -> Self:
        """Copy this list, with `rule` added unless it is there. No token may crowd out another's rules."""
        if any(each.model_copy(update={"publisher": rule.publisher}) == rule for each in self.rules):
            return self
        if (
            rule.publisher
            and sum(each.publisher == rule.publisher for each in self.rules) >= MOST_RULES_A_TOKEN
        ):
            raise LimitError(f"this token has reached the limit of {MOST_RULES_A_TOKEN:,} rules about keys")
        return self.model_copy(update={"rules": [*self.rules, rule]})
