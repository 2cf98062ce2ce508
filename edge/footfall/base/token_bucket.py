"""A limit on how often something is done."""

import time


class TokenBucket:
    """Allows `burst` actions at once, and then `per_s` each second."""

    def __init__(self, burst: float, per_s: float) -> None:
        self._burst = self._left = burst
        self._per_s = per_s
        self._counted_s = time.monotonic()

    def spend(self) -> bool:
        now_s = time.monotonic()
        self._left = min(self._burst, self._left + (now_s - self._counted_s) * self._per_s)
        self._counted_s = now_s
        if self._left < 1:
            return False
        self._left -= 1
        return True
