package main

import (
	"context"
	"log"
	"os"
	"time"
)

// lingering is for the node and the API server to learn of a withdrawn endpoint.
const lingering = 2 * time.Second

// awaitWithdrawal keeps a terminating server up until no Service sends it connections, however long
// a loaded machine takes for that. Otherwise a call could fail with no fault of the certificates.
func awaitWithdrawal() {
	for {
		listed, err := isEndpoint()
		if err != nil {
			log.Print("Reading the endpoints: ", err)
		}
		if !listed {
			time.Sleep(lingering)
			return
		}
		time.Sleep(poll)
	}
}

func isEndpoint() (bool, error) {
	namespace, err := os.ReadFile(serviceAccountDir + "namespace")
	if err != nil {
		return false, err
	}
	var slices struct {
		Items []struct {
			Endpoints []struct {
				TargetRef  struct{ Name string }
				Conditions struct{ Ready bool }
			}
		}
	}
	err = callAPI(context.Background(), "/apis/discovery.k8s.io/v1/namespaces/"+string(namespace)+"/endpointslices", nil, &slices)
	for _, slice := range slices.Items {
		for _, endpoint := range slice.Endpoints {
			if endpoint.Conditions.Ready && endpoint.TargetRef.Name == os.Getenv("HOSTNAME") {
				return true, nil
			}
		}
	}
	return false, err
}
