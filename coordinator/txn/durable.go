package txn

// SkipTo makes id the least that Next can return, as when saved state has used those below it.
func (ids *ProducerIDs) SkipTo(id int64) { ids.next = max(ids.next, id) }
