# Minimal definitions of the kinds that the Prometheus operator and KEDA bring: only what each requires of a spec.
- metadata: {name: servicemonitors.monitoring.coreos.com}
  spec:
    group: monitoring.coreos.com
    scope: Namespaced
    names: {kind: ServiceMonitor, plural: servicemonitors}
    versions:
      - name: v1
        served: true
        storage: true
        schema:
          openAPIV3Schema:
            type: object
            required: [spec]
            properties:
              spec: {type: object, required: [selector, endpoints], x-kubernetes-preserve-unknown-fields: true}
- metadata: {name: prometheusrules.monitoring.coreos.com}
  spec:
    group: monitoring.coreos.com
    scope: Namespaced
    names: {kind: PrometheusRule, plural: prometheusrules}
    versions:
      - name: v1
        served: true
        storage: true
        schema:
          openAPIV3Schema:
            type: object
            required: [spec]
            properties:
              spec: {type: object, required: [groups], x-kubernetes-preserve-unknown-fields: true}
- metadata: {name: scaledobjects.keda.sh}
  spec:
    group: keda.sh
    scope: Namespaced
    names: {kind: ScaledObject, plural: scaledobjects}
    versions:
      - name: v1alpha1
        served: true
        storage: true
        schema:
          openAPIV3Schema:
            type: object
            required: [spec]
            properties:
              spec: {type: object, required: [scaleTargetRef, triggers], x-kubernetes-preserve-unknown-fields: true}
