module "install" {
  source = "../../scripts/slurm-install"
}

locals {
  scripts = {
    for name in ["export-directories", "mount-state-disk"] : name => {
      type        = "shell"
      destination = "${name}.sh"
      content     = join("\n", [for part in ["packages", name] : file("${path.module}/scripts/${part}.sh")])
    }
  }

  user_runners = {
    for role, startup in var.startup : role => [
      { type = "shell", destination = "${role}_startup_script", content = startup.script, timeout = tostring(startup.timeout) }
    ]
  }

  hooks_home = "/etc/slurm-hooks"
  hooks = {
    for kind, scripts in var.hooks : kind => merge(
      { for script in scripts : script.filename => script.source == null ? script.content : file(script.source) },
      { for name in ["external"] : name => file("${path.module}/scripts/external-hooks.sh") if var.slurm.external_hooks && !startswith(kind, "task_") },
    )
  }
  hook_parameters = {
    for kind, scripts in local.hooks : replace(title(replace(kind, "_", " ")), " ", "") => "${local.hooks_home}/${kind}" if length(scripts) > 0
  }
  hook_runners = flatten([
    for kind, scripts in local.hooks : concat(
      [{ type = "data", destination = "${local.hooks_home}/${kind}", content = file("${path.module}/scripts/run-hooks.sh") }],
      [for name, content in scripts : { type = "data", destination = "${local.hooks_home}/${kind}.d/${name}", content = content }],
    ) if length(scripts) > 0
  ])

  controller_runners = flatten([
    local.machine.runners,
    module.controller_mounts.runners,
    [for runner in [local.scripts.export-directories] : merge(runner, { args = join(" ", local.exported) }) if length(local.exported) > 0],
    [for disk in var.controller.state_disk[*] : local.scripts.mount-state-disk],
    module.install.runners,
    local.user_runners.controller,
  ])

  login_runners = flatten([module.install.runners, local.user_runners.login])

  compute_runners = {
    for name, nodeset in local.nodesets : name => flatten([
      nodeset.machine.runners,
      module.install.runners,
      module.compute_mounts[name].runners,
      local.hook_runners,
      local.user_runners.compute,
      {
        type        = "shell"
        destination = "startup_script"
        content     = nodeset.startup_script
        timeout     = tostring(coalesce(nodeset.startup_timeout, var.startup.compute.timeout))
      },
    ])
  }
}
