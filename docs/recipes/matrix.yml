# Four shards as a GitHub Actions matrix. The image holds yang and GnuCOBOL.
name: fidelity
on: [pull_request]
jobs:
  shard:
    runs-on: ubuntu-latest
    container: ${{ vars.YANG_IMAGE }}
    strategy:
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      # Exit 1 only says that a shard has findings, or no cases. The merge is the gate.
      - run: yang run --shard ${{ matrix.shard }}/4 --out shard || [ $? = 1 ]
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard
  gate:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    container: ${{ vars.YANG_IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: shards
      - run: yang merge shards/* --out whole --spec .
