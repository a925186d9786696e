# Needs your image, and a Secret called loanmark. See docs/containers.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: loanmark
spec:
  selector:
    matchLabels: { app: loanmark }
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: { app: loanmark }
    spec:
      # The Service's name would put LOANMARK_PORT=tcp://... into the environment.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: loanmark }
      containers:
        - name: loanmark
          image: loanmark:0.2.0
          ports:
            - { name: http, containerPort: 8000 }
          env:
            - name: LOANMARK_API_KEY
              valueFrom:
                secretKeyRef: { name: loanmark, key: api-key }
            - name: LOANMARK_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: loanmark, key: database-url }
            - { name: LOANMARK_DRAIN_SECONDS, value: "10" }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { cpu: "2", memory: 2Gi }
          startupProbe:
            httpGet: { path: /health/live, port: http }
            periodSeconds: 1
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /health/ready, port: http }
            periodSeconds: 3
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /health/live, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tmp
          emptyDir: { sizeLimit: 64Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: loanmark
spec:
  selector: { app: loanmark }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: loanmark
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: loanmark }
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: loanmark
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: loanmark }
