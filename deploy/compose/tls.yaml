# Has the balancer speak only TLS. Add it after compose.yaml.
services:
  balancer:
    environment:
      TLS_PEM: /run/secrets/tls_pem
    secrets: [tls_pem]

secrets:
  tls_pem:
    file: ${TLS_PEM:?a file with the certificate chain and then its key}
