# The paper's own system: SuBSENSE, seeded by NoIV-1 (four times) and bi-variance.
#   qos-bgs -c samples/paper.yaml
version: 1
method: subsense
warmup:
  mode: paper
scene:
  # The paper has no handling of scene changes beyond SuBSENSE's own.
  follow: never
