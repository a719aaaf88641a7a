apiVersion: v2
name: manifests
description: Applies the Kubernetes objects that it is given.
version: 1.0.0
