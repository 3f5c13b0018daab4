"""Makes inputs near known ones, and makes them smaller. All is pure, and decided by a seeded `Random`."""
