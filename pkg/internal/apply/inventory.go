package apply

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

// inventoryKey has the version of the format in it.
const inventoryKey = "inventory.v1.json"

// Inventory remembers which objects may have been applied, so that they can be pruned after a restart.
type Inventory interface {
	Load(ctx context.Context) ([]Ref, error)
	Save(ctx context.Context, refs []Ref) error
}

type configMapInventory struct {
	configMaps coreclient.ConfigMapInterface
	name       string
}

// InConfigMap keeps an inventory in a ConfigMap, which it creates when there is something to remember.
func InConfigMap(configMaps coreclient.ConfigMapInterface, name string) Inventory {
	return configMapInventory{configMaps, name}
}

func (i configMapInventory) Load(ctx context.Context) ([]Ref, error) {
	stored, err := i.configMaps.Get(ctx, i.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var refs []Ref
	if text, found := stored.Data[inventoryKey]; found {
		if err := json.Unmarshal([]byte(text), &refs); err != nil {
			return nil, fmt.Errorf("%s of ConfigMap %s: %w; delete the ConfigMap to start a new one", inventoryKey, i.name, err)
		}
	}
	return refs, nil
}

func (i configMapInventory) Save(ctx context.Context, refs []Ref) error {
	encoded, err := json.Marshal(refs)
	if err != nil {
		return err
	}
	data := map[string]string{inventoryKey: string(encoded)}
	stored, err := i.configMaps.Get(ctx, i.name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		_, err = i.configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: i.name}, Data: data}, metav1.CreateOptions{})
	case err == nil:
		stored.Data = data
		_, err = i.configMaps.Update(ctx, stored, metav1.UpdateOptions{})
	}
	return err
}
