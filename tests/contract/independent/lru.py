"""core/lru-cache from its description alone, by the time of each key's last use."""

import itertools


class Cache:
    def __init__(self, capacity):
        if capacity < 1:
            raise ValueError("no room")
        self._capacity, self._values, self._used, self._clock = capacity, {}, {}, itertools.count()

    def put(self, key, value):
        self._values[key], self._used[key] = value, next(self._clock)
        if len(self._values) > self._capacity:
            self.delete(min(self._used, key=self._used.get))

    def get(self, key):
        self.put(key, self._values[key])
        return self._values[key]

    def delete(self, key):
        del self._values[key], self._used[key]

    def size(self):
        return len(self._values)

    def keys(self):
        return sorted(self._used, key=self._used.get)
