output "runners" {
  description = "Runners that install each client and mount each file system."
  value = [for runner in local.runners : tomap({
    type        = runner.type
    destination = runner.destination
    args        = lookup(runner, "args", "")
    content     = runner.content
  })]
}
