# Starts one process for each of this pod's cards.
#
# The trainer counts cards in WORLD_SIZE and LOCAL_WORLD_SIZE, but pods in RANK.
# torchrun replaces these variables with each process's own.
exec torchrun \
  --nnodes "$((WORLD_SIZE / LOCAL_WORLD_SIZE))" --nproc-per-node "$LOCAL_WORLD_SIZE" \
  --node-rank "$RANK" --master-addr "$MASTER_ADDR" --master-port "$MASTER_PORT" \
  "$(dirname "$0")/train.py"
