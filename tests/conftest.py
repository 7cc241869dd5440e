from hypothesis import HealthCheck, settings

# The first example of a kernel test compiles it, so there can be no deadline.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=20, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
