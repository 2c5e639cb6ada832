apiVersion: v2
name: hookline
description: An outbound-webhook pipeline on Kafka and Postgres
type: application
version: 0.1.0
kubeVersion: '>=1.27.0-0'
