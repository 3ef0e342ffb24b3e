"""A bounded amount of something that calls hold while they are in flight."""

from dataclasses import dataclass

from livegate.errors import Overloaded


@dataclass(eq=False)
class Quota:
    """For the event loop's thread only."""

    what: str
    limit: float
    used: int = 0

    def require(self, amount: int) -> None:
        if self.used + amount > self.limit:
            raise Overloaded(f"too many {self.what} in flight: try again shortly")

    def take(self, amount: int) -> None:
        self.require(amount)
        self.used += amount

    def release(self, amount: int) -> None:
        self.used -= amount
