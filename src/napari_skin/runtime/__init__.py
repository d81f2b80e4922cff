"""Plumbing that every feature shares: compiled kernels, threads, batches and safe writes."""
