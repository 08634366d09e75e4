# Windows of Helicobacter pylori G27, from Debian's ragout-examples. Give its path:
#   --folder G27.fasta.gz
domain: genome
