locals {
  runners = [
    for step in [
      { script = "install-slurm", args = "" },
      { script = "install-gpu-driver", args = var.install_gpu_driver ? "--always" : "" },
      ] : {
      type        = "shell"
      destination = "${step.script}.sh"
      content     = join("\n", [for name in ["packages", step.script] : file("${path.module}/scripts/${name}.sh")])
      args        = step.args
    }
  ]
}
