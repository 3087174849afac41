def test_a_project_that_uses_no_lab_pays_nothing(pytester):
    pytester.makepyfile(
        """
        import sys
        def test_it():
            assert not {"docker", "slurmlab.checking.session"} & sys.modules.keys()
        """
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
    assert not (pytester.path / "reports").exists()
