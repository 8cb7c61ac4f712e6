package natsjs

import (
	"bytes"
	"crypto/sha256"
	"fmt"
)

// spread assigns each partition to a member, so that their shares differ by at most one. It uses rendezvous
// hashing, so a change of members moves few partitions. Workers of different releases must compute the same
// answer.
func spread(partitions int, members []string) []string {
	owners := make([]string, partitions)
	load := make(map[string]int, len(members))
	even, extra := partitions/len(members), partitions%len(members)
	for p := range owners {
		var best []byte
		for _, member := range members {
			if load[member] > even || load[member] == even && extra == 0 {
				continue
			}
			if score := sha256.Sum256(fmt.Appendf(nil, "%s %d", member, p)); bytes.Compare(score[:], best) > 0 {
				owners[p], best = member, score[:]
			}
		}
		if load[owners[p]]++; load[owners[p]] > even {
			extra--
		}
	}
	return owners
}
