package kafka

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

// refusal is an error that a retry cannot fix. Its text names the remedy.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

const neededRights = "A worker needs Read and DescribeConfigs on the input; Read on the group; Write and DescribeConfigs on the topics of results, dead letters and state; " +
	"Read on that of state; and Write on the transactional IDs that start with %s. " +
	"A repartition needs Read, Write and DescribeConfigs on its two topics, and Delete on the first"

// vet returns err. If a person must fix its cause, vet adds the remedy and stops the worker. right is the ACL that
// the failed request needed, such as "Read on topic trips".
func (w *worker) vet(err error, right string) error {
	remedy := w.remedy(err, right)
	if remedy == "" {
		return err
	}
	return w.refuse(fmt.Errorf("%s: %w", remedy, err))
}

func (w *worker) refuse(err error) error {
	w.stop(refusal{err})
	return refusal{err}
}

func (w *worker) remedy(err error, right string) string {
	answer, ok := errors.AsType[*kerr.Error](err)
	if !ok {
		return ""
	}
	denied := func(right string) string {
		return fmt.Sprintf("grant this user %s. ("+neededRights+")", right, w.cfg.transactionalPrefix())
	}
	switch answer {
	case kerr.TopicAuthorizationFailed, kerr.TransactionalIDAuthorizationFailed:
		return denied(right)
	case kerr.GroupAuthorizationFailed:
		return denied("Read on group " + w.cfg.Group)
	case kerr.ClusterAuthorizationFailed:
		return denied("IdempotentWrite on the cluster")
	case kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState:
		return "the broker refuses the login; check the SASL mechanism, and the password or token"
	case kerr.InvalidTransactionTimeout:
		return fmt.Sprintf("the transaction timeout of %v is above the broker's transaction.max.timeout.ms; lower the one or raise the other", w.cfg.TransactionTimeout)
	case kerr.InvalidSessionTimeout:
		return fmt.Sprintf("the session timeout of %v must lie between the broker's group.min.session.timeout.ms and group.max.session.timeout.ms", w.cfg.SessionTimeout)
	case kerr.InconsistentGroupProtocol:
		return fmt.Sprintf("group %s has members of another kind; give this job a group of its own", w.cfg.Group)
	case kerr.GroupMaxSizeReached:
		return "the group is full; run fewer workers, or raise the broker's group.max.size"
	case kerr.InvalidReplicationFactor:
		return "ask for no more replicas than there are brokers"
	case kerr.MessageTooLarge, kerr.RecordListTooLarge:
		return "a topic takes smaller batches than when the worker started; start it again, so that it reads the topic's new max.message.bytes"
	case kerr.InvalidTimestamp:
		return "a record's timestamp is too far from the broker's clock; raise the topic's message.timestamp.after.max.ms or message.timestamp.before.max.ms"
	case kerr.InvalidRecord, kerr.PolicyViolation:
		return "a policy of the broker or a validation rule of the topic forbids this; remove the rule, or use another topic"
	}
	return ""
}
