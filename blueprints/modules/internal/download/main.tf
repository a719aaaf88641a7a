data "http" "this" {
  url = var.download_mirror == "" ? var.url : "${trimsuffix(var.download_mirror, "/")}/${split("://", var.url)[1]}"

  retry {
    attempts = 2
  }

  lifecycle {
    postcondition {
      condition     = self.status_code == 200
      error_message = "${self.url} answered with HTTP status ${self.status_code}."
    }
  }
}
