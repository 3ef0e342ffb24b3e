"""One benchmark a module; each has `run(setting)`, which gives its findings."""
