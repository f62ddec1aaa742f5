# Slicer leaves out, without a word, any file that is not listed.
include(Files.cmake)

slicerMacroBuildScriptedModule(
  NAME CephaloPredict
  SCRIPTS CephaloPredict.py ${SHARED_SCRIPTS}
  RESOURCES ${SHARED_RESOURCES}
  WITH_GENERIC_TESTS
  )

slicerMacroBuildScriptedModule(
  NAME CephaloPredictStudy
  SCRIPTS CephaloPredictStudy.py
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT CephaloPredict.py)
  slicer_add_python_unittest(SCRIPT CephaloPredictStudy.py)
endif()
