"""Code that others offer for a contract: judging its evidence, choosing, testing and pinning it."""
