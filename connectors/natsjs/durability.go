package natsjs

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// reportDurability logs whether commits outlast a crash of the server's machine.
func (w *worker) reportDurability(ctx context.Context) {
	const risk = "so a machine that crashes may lose commits, and their results are then published twice"
	const remedy = "set sync_interval: always in each server's jetstream block"
	if w.output.CachedInfo().Config.Storage == jetstream.MemoryStorage {
		w.log.Warn("the group's stream is in memory, so its state is lost when its servers stop; use file storage", "stream", w.cfg.outputStream())
		return
	}
	switch always, told := w.syncsAlways(ctx); {
	case !told:
		w.log.Warn("the server does not tell this account whether it syncs each write; by default it does not, " + risk + "; " + remedy)
	case !always:
		w.log.Warn("the server does not sync each write, " + risk + "; " + remedy)
	default:
		w.log.Info("the server syncs each write", "server", w.js.Conn().ConnectedServerName())
	}
}

// syncsAlways asks the connected server. It answers only its system account, and accounts that import this subject from there.
func (w *worker) syncsAlways(ctx context.Context) (always, told bool) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	conn := w.js.Conn()
	reply, err := conn.RequestWithContext(ctx, fmt.Sprintf("$SYS.REQ.SERVER.%s.JSZ", conn.ConnectedServerId()), nil)
	var answer struct {
		Data struct {
			Config struct {
				StoreDir   string `json:"store_dir"`
				Domain     string `json:"domain"`
				SyncAlways bool   `json:"sync_always"`
			} `json:"config"`
		} `json:"data"`
	}
	if err != nil || json.Unmarshal(reply.Data, &answer) != nil {
		return false, false
	}
	// A leaf node may have no streams, or those of another domain.
	found := answer.Data.Config
	return found.SyncAlways, found.StoreDir != "" && (w.cfg.Domain == "" || w.cfg.Domain == found.Domain)
}
