# Objects that the API server takes. The tests break each of their fields in turn.
apiVersion: apps/v1
kind: Deployment
metadata: { name: web, labels: { app: web }, annotations: { example.com/team: ml } }
spec:
  replicas: 2
  selector: { matchLabels: { app: web } }
  strategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 25%, maxUnavailable: 0 } }
  template:
    metadata: { labels: { app: web } }
    spec:
      serviceAccountName: web
      nodeSelector: { team: ml }
      securityContext: { runAsUser: 1000, seccompProfile: { type: RuntimeDefault } }
      tolerations: [{ key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }]
      topologySpreadConstraints: [{ maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule }]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{ matchExpressions: [{ key: zone, operator: In, values: [a] }] }]
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - { weight: 1, podAffinityTerm: { topologyKey: zone, labelSelector: { matchLabels: { app: web } } } }
      containers:
        - name: main
          image: example.com/web:1
          imagePullPolicy: Always
          args: [serve]
          ports: [{ name: http, containerPort: 80, protocol: TCP }]
          env:
            - { name: A, value: b }
            - { name: B, valueFrom: { secretKeyRef: { name: login, key: password } } }
            - { name: C, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
          envFrom: [{ configMapRef: { name: settings } }]
          resources: { requests: { cpu: 500m }, limits: { cpu: 1, nvidia.com/gpu: 1 } }
          readinessProbe: { httpGet: { path: /, port: http }, periodSeconds: 5 }
          securityContext: { capabilities: { add: [IPC_LOCK] }, readOnlyRootFilesystem: true }
          volumeMounts: [{ name: shm, mountPath: /dev/shm }]
      volumes:
        - { name: shm, emptyDir: { medium: Memory, sizeLimit: 1Gi } }
        - { name: dev, hostPath: { path: /dev, type: Directory } }
        - { name: settings, configMap: { name: settings, items: [{ key: a, path: a }] } }
        - { name: data, persistentVolumeClaim: { claimName: data } }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  serviceName: db
  podManagementPolicy: Parallel
  selector: { matchLabels: { app: db } }
  template:
    metadata: { labels: { app: db } }
    spec: { containers: [{ name: main, image: db, volumeMounts: [{ name: data, mountPath: /data }] }] }
  volumeClaimTemplates:
    - { metadata: { name: data }, spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } } }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: agent }
spec:
  selector: { matchLabels: { app: agent } }
  updateStrategy: { type: RollingUpdate, rollingUpdate: { maxUnavailable: 10% } }
  template: { metadata: { labels: { app: agent } }, spec: { hostNetwork: true, containers: [{ name: a, image: a }] } }
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: nightly }
spec:
  schedule: 0 3 * * 1-5
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec: { backoffLimit: 2, template: { spec: { restartPolicy: Never, containers: [{ name: a, image: a }] } } }
---
apiVersion: batch/v1
kind: Job
metadata: { name: train }
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  template: { spec: { restartPolicy: OnFailure, containers: [{ name: a, image: a }] } }
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec:
  selector: { app: web }
  sessionAffinity: None
  ports: [{ name: http, port: 80, targetPort: http }, { name: dns, port: 53, protocol: UDP }]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: web }
spec:
  ingressClassName: alb
  tls: [{ hosts: [example.com], secretName: tls }]
  rules:
    - host: example.com
      http: { paths: [{ path: /, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }] }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: web }
spec:
  podSelector: { matchLabels: { app: web } }
  policyTypes: [Ingress]
  ingress: [{ from: [{ ipBlock: { cidr: 10.0.0.0/16 } }], ports: [{ port: 80, protocol: TCP }] }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web }
spec: { maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow, selector: { matchLabels: { app: web } } }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: web }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web }
  minReplicas: 2
  maxReplicas: 5
  metrics: [{ type: Resource, resource: { name: cpu, target: { type: Utilization, averageUtilization: 80 } } }]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data }
spec: { accessModes: [ReadWriteOnce], storageClassName: gp3, resources: { requests: { storage: 1Gi } } }
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: lustre }
spec:
  accessModes: [ReadWriteMany]
  capacity: { storage: 1200Gi }
  persistentVolumeReclaimPolicy: Retain
  csi: { driver: fsx.csi.aws.com, volumeHandle: fs-1, volumeAttributes: { mountname: a } }
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: gp3 }
provisioner: ebs.csi.aws.com
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
parameters: { encrypted: "true" }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: settings }
data: { level: "1" }
---
apiVersion: v1
kind: Secret
metadata: { name: login }
type: Opaque
data: { user: YQ== }
stringData: { password: b }
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: team }
spec: { hard: { requests.cpu: 8, requests.nvidia.com/gpu: 4 } }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: reader }
rules: [{ apiGroups: [""], resources: [pods], verbs: [get] }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: reader }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view }
subjects: [{ kind: ServiceAccount, name: web, namespace: default }]
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: high }
value: 1000
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: { name: nvidia }
handler: nvidia
