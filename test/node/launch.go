//go:build linux

package node

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// prepare lays out the container's root directory.
func (c *container) prepare() (err error) {
	if c.image, err = c.pod.node.images.pull(c.spec.Image); err != nil {
		return err
	}
	if err := c.image.linkInto(c.root); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Join(c.root, "etc"), 0o755), os.MkdirAll(filepath.Join(c.root, "proc"), 0o755))
}

// launch starts the container's process.
func (c *container) launch(output io.Writer) (*exec.Cmd, error) {
	env, err := c.environment()
	if err != nil {
		return nil, err
	}
	credential, err := c.credential()
	if err != nil {
		return nil, err
	}
	argv := c.commandLine(env)
	cmd := &exec.Cmd{
		Path:        argv[0],
		Args:        argv,
		Env:         env.list(),
		Dir:         cmp.Or(c.spec.WorkingDir, "/"),
		Stdout:      output,
		Stderr:      output,
		SysProcAttr: &syscall.SysProcAttr{Chroot: c.root, Credential: credential},
	}
	return cmd, c.pod.network.namespace.Do(func() error {
		// The mounts exist only for this thread and its child, and vanish with them.
		if err := unix.Unshare(unix.CLONE_NEWNS | unix.CLONE_NEWUTS); err != nil {
			return err
		}
		if err := errors.Join(unix.Sethostname([]byte(c.pod.object.Name)), c.mount()); err != nil {
			return err
		}
		return cmd.Start()
	})
}

func (c *container) commandLine(env environment) []string {
	command, args := env.expandAll(c.spec.Command), env.expandAll(c.spec.Args)
	switch {
	case len(command) > 0:
		return slices.Concat(command, args)
	case len(args) > 0:
		return slices.Concat(c.image.Entrypoint, args)
	default:
		return slices.Concat(c.image.Entrypoint, c.image.Cmd)
	}
}

func (c *container) security() corev1.SecurityContext {
	return ptr.Deref(c.spec.SecurityContext, corev1.SecurityContext{})
}

func (c *container) credential() (*syscall.Credential, error) {
	own, shared := c.security(), c.pod.object.Spec.SecurityContext
	imageUser, _, _ := strings.Cut(cmp.Or(c.image.User, "0"), ":")
	imageUID, err := strconv.ParseInt(imageUser, 10, 32)
	if err != nil {
		return nil, fmt.Errorf("the image's user is not numeric: %w", err)
	}
	credential := &syscall.Credential{
		Uid: uint32(*cmp.Or(own.RunAsUser, shared.RunAsUser, &imageUID)),
		Gid: uint32(ptr.Deref(cmp.Or(own.RunAsGroup, shared.RunAsGroup), 0)),
	}
	if credential.Uid == 0 && ptr.Deref(cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot), false) {
		return nil, errors.New("runAsNonRoot is set, but the container would run as root")
	}
	if shared.FSGroup != nil {
		credential.Groups = []uint32{uint32(*shared.FSGroup)}
	}
	return credential, nil
}

func (c *container) mount() error {
	if err := unix.Mount(c.root, c.root, "", unix.MS_BIND, ""); err != nil {
		return fmt.Errorf("mounting the root: %w", err)
	}
	if err := unix.Mount("proc", filepath.Join(c.root, "proc"), "proc", unix.MS_RDONLY, ""); err != nil {
		return fmt.Errorf("mounting /proc: %w", err)
	}
	mounts := slices.SortedFunc(slices.Values(c.spec.VolumeMounts), func(a, b corev1.VolumeMount) int {
		return strings.Compare(a.MountPath, b.MountPath) // Parents come before what is mounted inside them.
	})
	for _, mount := range mounts {
		if err := c.mountVolume(mount); err != nil {
			return fmt.Errorf("mounting volume %s: %w", mount.Name, err)
		}
	}
	if ptr.Deref(c.security().ReadOnlyRootFilesystem, false) {
		return makeReadOnly(c.root)
	}
	return nil
}

func (c *container) mountVolume(mount corev1.VolumeMount) error {
	target := filepath.Join(c.root, mount.MountPath)
	if err := os.MkdirAll(target, 0o755); err != nil {
		return err
	}
	if err := unix.Mount(c.pod.volumes.path(mount.Name), target, "", unix.MS_BIND, ""); err != nil {
		return err
	}
	if mount.ReadOnly {
		return makeReadOnly(target)
	}
	return nil
}

func makeReadOnly(mountPoint string) error {
	return unix.Mount("", mountPoint, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, "")
}
