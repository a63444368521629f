# The embedded model's adapter, sized for under an hour on one core. docs/contributing.md makes its data.
name: vga-small
base: HuggingFaceTB/SmolVLM-500M-Instruct
lora: {rank: 8, alpha: 32, top_layers: 20}
one_view_share: 1
checkpoint_steps: 10
stages:
  - name: foundation
    data: [foundation.json]
    learning_rate: 3.0e-4
    batch_size: 4
  - name: advanced
    data: [{file: advanced.json, limit: 48}, questions.json]
    learning_rate: 3.0e-4
    batch_size: 16
