import os

import reframe as rfm
import reframe.utility.sanity as sn


@rfm.simple_test
class Script(rfm.RunOnlyRegressionTest):
    copy = rfm.core.builtins.parameter(range(int(os.environ["SLURMLAB_COPIES"])))
    valid_systems = ["*"]  # noqa: RUF012
    valid_prog_environs = ["*"]  # noqa: RUF012
    executable = os.environ["SLURMLAB_SCRIPT"]

    @rfm.core.builtins.run_before("run")
    def make_array(self):
        if os.environ["SLURMLAB_ARRAY"]:
            self.job.options = [f"--array={os.environ['SLURMLAB_ARRAY']}"]

    @rfm.core.builtins.sanity_function
    def every_task_completed(self):
        return sn.assert_eq(set(self.job.state.split(",")), {"COMPLETED"})
