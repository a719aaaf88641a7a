locals {
  times = {
    ResumeTimeout  = var.resume_timeout
    SuspendTime    = var.suspend_time < 0 ? "INFINITE" : var.suspend_time
    SuspendTimeout = var.suspend_timeout
  }

  partition = {
    name      = var.partition_name
    default   = var.is_default
    exclusive = var.exclusive
    nodesets  = tolist(var.nodeset[*].name)
    conf      = tomap(merge({ for key, value in local.times : key => tostring(value) if value != null }, var.partition_conf))
  }
}
