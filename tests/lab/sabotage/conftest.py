import os


def pytest_collection_modifyitems(items):
    """Keep the sabotage that SABOTAGE names. Some goes ahead of its stage's checks."""
    chosen = f"test_{os.environ['SABOTAGE']}_"
    ours = [it for it in items if it.path.name == "test_sabotage.py"]
    kept = [it for it in ours if it.name.startswith(chosen)]
    early = [it for it in kept if "_first[" in it.name]
    items[:] = [*early, *(it for it in items if it not in early and (it in kept or it not in ours))]
