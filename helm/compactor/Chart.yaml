apiVersion: v2
name: compactor
description: Keeps LLM agents' conversations inside their context windows, in the background, on Kafka Streams.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0"
keywords: [llm, agents, context, kafka]
annotations:
  licenses: Apache-2.0
