// Joins the package github.com/google/nftables/expr in the lab's build of the NetworkPolicy engine.
// Container hosts share the machine's kernel, which may be built without nftables' queue. iptables' NFQUEUE target
// feeds the same queue and can stand in an nftables rule. On any other kernel the library works as released.
package expr

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"os"
	"sync"

	"github.com/google/nftables/xt"
)

var kernelLacksQueue = sync.OnceValue(func() bool {
	packed, err := os.ReadFile("/proc/config.gz")
	if err != nil {
		return false
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return false
	}
	config, err := io.ReadAll(reader)
	return err == nil && bytes.Contains(config, []byte("# CONFIG_NFT_QUEUE is not set"))
})

func (e *Queue) marshal(family byte) ([]byte, error) {
	if !kernelLacksQueue() {
		return e.marshalAsReleased(family)
	}
	// The kernel's xt_NFQ_info_v3, padded to eight bytes.
	var info xt.Unknown
	for _, field := range []uint16{e.Num, max(e.Total, 1), uint16(e.Flag), 0} {
		info = binary.NativeEndian.AppendUint16(info, field)
	}
	return (&Target{Name: "NFQUEUE", Rev: 3, Info: &info}).marshal(family)
}
