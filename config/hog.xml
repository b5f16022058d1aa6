<?xml version="1.0"?>
<opencv_storage>
<hog type_id="opencv-object-detector-hog">
  <winSize>28 28</winSize>
  <blockSize>14 14</blockSize>
  <blockStride>7 7</blockStride>
  <cellSize>7 7</cellSize>
  <nbins>9</nbins>
  <derivAperture>1</derivAperture>
  <winSigma>4.0</winSigma>
  <histogramNormType>0</histogramNormType>
  <L2HysThreshold>0.2</L2HysThreshold>
  <gammaCorrection>1</gammaCorrection>
  <nlevels>64</nlevels>
  <signedGradient>0</signedGradient>
</hog>
</opencv_storage>
