module "download" {
  source   = "../download"
  for_each = var.urls

  url             = each.value
  download_mirror = var.download_mirror
}

module "split" {
  source   = "../documents"
  for_each = var.urls

  text = module.download[each.key].text
}

module "objects" {
  source   = "../manifests"
  for_each = var.urls

  cluster_exists = var.cluster_exists
  name           = each.key
  documents      = module.split[each.key].documents
  shared         = true
}
