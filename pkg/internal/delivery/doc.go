// Package delivery carries the model from controllers to proxies. Its parts are:
//
//   - wire: the messages, and gRPC
//   - server: a controller's end, which knows how far each proxy is
//   - identity: which proxy a ServiceAccount token belongs to
//   - streamcert: the stream's certificate and its rotation
//   - client: a proxy's end, with a stream to every replica
//   - store: a proxy's last good configuration, on disk
//
// The proxy links only wire, client and store, which import nothing of Kubernetes.
// The tests here run both ends together, on real sockets.
package delivery
